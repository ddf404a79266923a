#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

// Gives a fuzz target each file of the folder, which is named from tests/fuzz/seeds.
inline void replay(const char* folder, int (*target)(const uint8_t*, size_t)) {
  size_t seeds = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ifstream file(entry.path(), std::ios::binary);
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(target(bytes.data(), bytes.size()), 0) << entry.path();
    ++seeds;
  }
  EXPECT_NE(seeds, 0);
}
