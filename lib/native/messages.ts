// What crosses to an engine's threads and back, as JSON. lib/protocol declares the parts.
import type { RunEvent } from '../core/types'
import type * as commands from '../protocol/commands'
import type * as events from '../protocol/events'
import type { GpuLost, LoadFraction } from '../protocol/loading'
import type { TrainingUpdate } from '../protocol/training'

export type Command =
  | commands.LoadCommand
  | commands.InspectCommand
  | commands.DoctorCommand
  | commands.ReadConversationCommand
  | commands.RunCommand
  | commands.CountCommand
  | commands.RenderCommand
  | commands.CancelCommand
  | commands.FinishReasoningCommand
  | commands.SuspendCommand
  | commands.GrowCommand
  | commands.OpenConversationCommand
  | commands.SaveConversationCommand
  | commands.WithdrawStateCommand
  | commands.LoadEmbedderCommand
  | commands.EmbedCommand
  | commands.TokenizeCommand
  | commands.DetokenizeCommand
  | commands.FinetuneCommand
  | commands.PauseCommand

/** A command may have any number of these before its result or error. */
export type Update =
  | LoadFraction
  | TrainingUpdate
  | events.PrefillProgress
  | events.TextChunk
  | events.ReasoningEnded
  | events.ToolCall
  | events.ToolCallDelta
  | events.TokenLogprobs
  | events.PromptToken
  | events.ChoiceShares
  | commands.TurnRecord
  // Only a worklet sends this, having made it from the others.
  | { type: 'event'; event: RunEvent }

/** `command` is the id of the command concerned. */
export type Notice = { command: number } & (
  | Update
  | events.Failure
  | events.LogLine
  | GpuLost
  | { type: 'result'; value: unknown }
  | { type: 'closed'; reason: string }
)
