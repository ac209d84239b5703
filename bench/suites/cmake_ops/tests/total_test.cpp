#include "ops.h"

#include <gtest/gtest.h>

TEST(Total, One) {
    EXPECT_EQ(total({5}), 5);
}

TEST(Total, Many) {
    EXPECT_EQ(total(values(10000, 1)), 10000);
}
