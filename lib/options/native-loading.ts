// From `config` to the options that native code loads a model with.
import type { LoadOptions } from '../protocol/loading'
import type { LoadingValues } from './config'
import { allUsed } from './table'

/** The model's files, with any names resolved. */
export type ModelFiles = Pick<
  LoadOptions,
  'model_paths' | 'draft_paths' | 'projector_path' | 'adapters'
>

export function nativeLoadOptions(files: ModelFiles, loading: LoadingValues): LoadOptions {
  const { device, backend, gpu_layers, main_gpu, split_mode, tensor_split, ...notDevice } = loading
  const { ctx_size, parallel, threads, batch_size, ubatch_size, load_mode, ...notSize } = notDevice
  const { flash_attn, cache_type_k, cache_type_v, speculative, openclCacheDir, ...notCache } =
    notSize
  const { n_discarded, system_prompt, chat_template, reasoning_tags, ...own } = notCache
  // JavaScript acts on these itself.
  const { lora, tools, tools_compact, verbosity, ...notOwn } = own
  const { image_max_tokens, gpuCheckDir, promptCacheDir, ...rest } = notOwn
  allUsed(rest)

  const [start = '', end = ''] = reasoning_tags ?? []
  return {
    ...files,
    wants_gpu: device === 'gpu',
    backend: backend === 'auto' ? undefined : backend,
    gpu_layers,
    main_gpu: main_gpu ?? '',
    split_mode,
    tensor_split: tensor_split ?? [],
    opencl_cache_dir: openclCacheDir ?? '',
    gpu_check_dir: gpuCheckDir ?? '',
    context_size: ctx_size,
    parallel,
    threads,
    batch_size,
    ubatch_size,
    load_mode,
    flash_attention: flash_attn === 'auto' ? undefined : flash_attn,
    cache_type_k,
    cache_type_v,
    is_finetuning: false,
    speculates: speculative === undefined ? undefined : speculative !== 'off',
    draft_prior: '',
    uses_own_head: speculative !== 'ngram',
    image_tokens: image_max_tokens,
    n_discarded,
    system_prompt: system_prompt ?? '',
    prompt_cache_dir: promptCacheDir ?? '',
    chat_template: chat_template ?? '',
    reasoning_tags: reasoning_tags && { start, end }
  }
}
