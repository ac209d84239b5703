// A GoogleTest program for the fake driver. $NS is the time of one of its kernels, and $FIRST
// swaps two parameters.
#include <gtest/gtest.h>

#include <cstdlib>
#include <unistd.h>

extern "C" void fake_launch(const char *name, unsigned ns, unsigned count, unsigned blocks,
                            bool graph);

static void launch(const char *name, int ns, int count = 1) {
    fake_launch(name, ns + getpid() % 3, count, 1, false);
}

TEST(Good, Once) {
    launch("reference", 900000);
    launch("mine", getenv("NS") ? atoi(getenv("NS")) : 5000);
}

TEST(Good, OnTheHost) {
}

TEST(Good, Skips) {
    GTEST_SKIP() << "needs FP8";
}

TEST(Good, DISABLED_Later) {
}

TEST(Bad, Asserts) {
    EXPECT_EQ(1, 2) << "off by one";
}

TEST(Bad, Crashes) {
    abort();
}

class Sized : public testing::TestWithParam<int> {};

TEST_P(Sized, Launches) {
    launch("k", 5000, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Good, Sized,
                         testing::Values(getenv("FIRST") ? 4 : 3, getenv("FIRST") ? 3 : 4));
