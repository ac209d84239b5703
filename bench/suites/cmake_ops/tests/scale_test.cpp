#include "ops.h"

#include <gtest/gtest.h>

TEST(Scale, Few) {
    EXPECT_EQ(scale({1, 2}, 2), values({2, 4}));
}

TEST(Scale, Many) {
    EXPECT_EQ(scale(values(10000, 1), 3), values(10000, 3));
}
