#pragma once

#include <vector>

using values = std::vector<float>;

/* The fixed point of y = y / 2 + x, which is 2x. */
values chain(values x);
values scale(values x, float factor);
float total(values x);
