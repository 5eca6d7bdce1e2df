// The decoders that llama.cpp's own tools use.
#define MINIAUDIO_IMPLEMENTATION
#include "sound/miniaudio.h"
