#include "support/libibmad_judge.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace ibx {
namespace {

std::vector<std::vector<uint8_t>> judged_samples(size_t size) {
  std::vector<std::vector<uint8_t>> samples{std::vector<uint8_t>(size, 0), std::vector<uint8_t>(size, 0xff)};
  for (unsigned bit = 0; bit < size * 8; ++bit) write_bits(samples.emplace_back(size), bit, 1, 1);
  std::mt19937 random(size);
  for (int round = 0; round < 600; ++round) {
    // Small values are the ones that have words.
    const unsigned mask = round % 2 == 0 ? 0xff : 0x1f;
    for (uint8_t& byte : samples.emplace_back(size)) byte = random() & mask;
  }
  return samples;
}

}  // namespace

std::string stock_dump(StockDump dump, Bytes data) {
  // libibmad reads whole words, whatever the size.
  std::vector<uint8_t> padded(data.begin(), data.end());
  padded.resize(data.size() + 256);
  std::vector<char> text(16384);
  dump(text.data(), static_cast<int>(text.size()), padded.data(), static_cast<int>(data.size()));
  return text.data();
}

void expect_same_dump(StockDump stock, size_t size, const OurDump& ours) {
  testing::internal::CaptureStderr();  // libibmad warns of every undefined value
  for (const auto& sample : judged_samples(size)) {
    const std::string our_text = ours(sample), stock_text = stock_dump(stock, sample);
    EXPECT_EQ(our_text, stock_text) << "for the bytes " << testing::PrintToString(sample);
    if (our_text != stock_text) break;
  }
  testing::internal::GetCapturedStderr();
}

}  // namespace ibx
