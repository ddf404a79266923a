#include "exporter/metrics_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include "base/ids.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace ibx {
namespace {

constexpr size_t max_number_size = 20;
constexpr size_t label_block_size = 64 << 10;
constexpr uint8_t long_step = 255;

}  // namespace

std::string metric_label(std::string_view name, std::string_view value) {
  // Without control characters, a JSON string is a label value too: valid UTF-8, with \" and \\ escaped.
  constexpr bool ascii_only = false;  // Prometheus has no \u escapes
  return fmt::format("{}={}", name, json_string(without_controls(value), ascii_only));
}

LabelSets::Id LabelSets::add(std::string_view labels) {
  if (blocks_.empty()) blocks_.emplace_back();
  if (blocks_.back().size() + labels.size() > label_block_size) blocks_.emplace_back().reserve(label_block_size);
  blocks_.back() += labels;
  places_.push_back({static_cast<uint32_t>(blocks_.size() - 1), static_cast<uint32_t>(blocks_.back().size())});
  return static_cast<Id>(places_.size() - 1);
}

std::string_view LabelSets::operator[](Id id) const {
  const size_t index = raw(id);
  const auto [block, end] = places_[index];
  const uint32_t begin = index != 0 && places_[index - 1].block == block ? places_[index - 1].end : 0;
  return {blocks_[block].data() + begin, end - begin};
}

MetricFamily::MetricFamily(std::string name, std::string_view help, std::shared_ptr<LabelSets> labels)
    : name_(std::move(name)),
      heading_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                           name_.ends_with("_total") ? "counter" : "gauge")),
      labels_(std::move(labels)) {}

void MetricFamily::add(LabelSets::Id labels, uint64_t value) {
  std::array<char, max_number_size> digits{};
  add_text(labels, {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
}

void MetricFamily::add_real(LabelSets::Id labels, double value) { add_text(labels, fmt::format("{}", value)); }

void MetricFamily::add_text(LabelSets::Id labels, std::string_view value) {
  const uint32_t id = raw(labels);
  const uint32_t step = id - std::exchange(last_labels_, id);
  packed_.push_back(static_cast<char>(std::min<uint32_t>(step, long_step)));
  if (step >= long_step) packed_.append(reinterpret_cast<const char*>(&id), sizeof id);
  packed_.append(value).push_back('\n');
  size_ += name_.size() + (*labels_)[labels].size() + value.size() + std::string_view("{} \n").size();
}

// This loop is the cost of a scrape, so it writes into room that is made beforehand.
bool MetricFamily::spell_out(Cursor& cursor, std::string& text, size_t enough) const {
  constexpr size_t longest_value = 32, punctuation = 4;
  const char* from = packed_.data() + cursor.at;
  const char* const end = packed_.data() + packed_.size();
  size_t used = text.size();
  while (from != end) {
    const auto step = static_cast<uint8_t>(*from++);
    cursor.labels += step;
    if (step == long_step) {
      std::memcpy(&cursor.labels, from, sizeof cursor.labels);
      from += sizeof cursor.labels;
    }
    const std::string_view labels = (*labels_)[LabelSets::Id{cursor.labels}];
    const size_t room = used + name_.size() + labels.size() + longest_value + punctuation;
    if (text.size() < room) text.resize(std::max(room, std::min(enough, used + size_)));
    char* to = std::copy_n(name_.data(), name_.size(), text.data() + used);
    *to++ = '{';
    to = std::copy_n(labels.data(), labels.size(), to);
    *to++ = '}';
    *to++ = ' ';
    while ((*to++ = *from++) != '\n') {
    }
    used = static_cast<size_t>(to - text.data());
    if (used >= enough) break;
  }
  text.resize(used);
  cursor.at = static_cast<size_t>(from - packed_.data());
  return from != end;
}

std::string MetricFamily::samples() const {
  Cursor cursor;
  std::string text;
  spell_out(cursor, text, size_);
  return text;
}

const GzipPiece* MetricFamily::compress_some(size_t bytes) const {
  if (!compression_) compression_ = std::make_shared<Compression>();
  auto& [writer, cursor, piece] = *compression_;
  if (!writer) return &piece;
  std::string text;
  const bool has_more = spell_out(cursor, text, bytes);
  writer->write(text);
  if (has_more) return nullptr;
  piece = std::exchange(writer, nullptr)->finish_piece();
  return &piece;
}

void share_labels(std::span<MetricFamily> families, std::span<const MetricFamily> earlier) {
  std::map<std::shared_ptr<LabelSets>, std::shared_ptr<LabelSets>> replacements;
  for (MetricFamily& family : families) {
    const auto before = std::ranges::find(earlier, family.name_, &MetricFamily::name_);
    if (before == earlier.end()) continue;
    const auto [replacement, is_new] = replacements.try_emplace(family.labels_, family.labels_);
    if (is_new && *before->labels_ == *family.labels_) replacement->second = before->labels_;
    family.labels_ = replacement->second;
  }
}

}  // namespace ibx
