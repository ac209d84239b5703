#include "ops.h"

#include <gtest/gtest.h>

TEST(Chain, Settles) {
    EXPECT_FLOAT_EQ(chain(values(128, 3)).back(), 6);
}
