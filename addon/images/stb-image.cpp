// The decoder that llama.cpp's own tools use.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_STDIO
#define STBI_NO_JPEG
#define STBI_FAILURE_USERMSG
#include "stb/stb_image.h"
