// A small assistant for Expo. docs/guides/phone-app.md says how to build it. No device has run it yet.
import { Paths } from 'expo-file-system'
import { useEffect, useRef, useState } from 'react'
import { AppState, Button, ScrollView, Text, TextInput, View } from 'react-native'
import { Worklet } from 'react-native-bare-kit'
import { startAssistant } from './assistant'
import bundle from './worklet.bundle.mjs'

const MODEL = 'hf:Qwen/Qwen3-0.6B-GGUF:Q8_0'
// iCloud would back a model up from the documents folder. If the system clears this folder to make
// room, the next load downloads the model again.
const FOLDER = decodeURIComponent(Paths.cache.uri.replace('file://', ''))

export default function App() {
  const [view, setView] = useState({ status: 'Loading', thought: '', answer: '' })
  const assistant = useRef(null)

  useEffect(() => {
    const worklet = new Worklet()
    worklet.start('/worklet.bundle', bundle, [MODEL, FOLDER])
    const show = (change) => setView((old) => ({ ...old, ...change }))
    const started = startAssistant(worklet.IPC, AppState, show)
    assistant.current = started
    return () => void started.stop().then(() => worklet.terminate())
  }, [])

  return (
    <View style={{ flex: 1, gap: 12, padding: 16, paddingTop: 64 }}>
      <TextInput
        placeholder="Ask something"
        editable={view.status !== 'Thinking' && view.status !== 'Answering'}
        onSubmitEditing={(event) => assistant.current.ask(event.nativeEvent.text)}
      />
      <Text>{view.status}</Text>
      {view.status === 'Thinking' && (
        <Button title="Answer now" onPress={() => assistant.current.answerNow()} />
      )}
      <ScrollView>
        <Text style={{ color: 'gray' }}>{view.thought}</Text>
        <Text>{view.answer}</Text>
      </ScrollView>
    </View>
  )
}
