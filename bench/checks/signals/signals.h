#pragma once

namespace signals {
constexpr int TILE = 128;

/* Adds to each sample the one opposite it in its tile. */
void smooth(const float *from, float *to, int count);
void scale(const float *from, float *to, int count);
} // namespace signals
