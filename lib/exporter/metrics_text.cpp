#include "exporter/metrics_text.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <map>

#include "base/json_writer.h"
#include "base/text.h"

namespace ibx {
namespace {

constexpr size_t max_number_size = 20;

}  // namespace

std::string metric_label(std::string_view name, std::string_view value) {
  // Without control characters, a JSON string is a label value too: valid UTF-8, with \" and \\ escaped.
  constexpr bool ascii_only = false;  // Prometheus has no \u escapes
  return fmt::format("{}={}", name, json_string(without_controls(value), ascii_only));
}

MetricFamily::MetricFamily(std::string name, std::string_view help)
    : name_(std::move(name)),
      heading_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                           name_.ends_with("_total") ? "counter" : "gauge")) {}

void MetricFamily::add(std::string_view labels, uint64_t value) {
  std::array<char, max_number_size> digits{};
  add_text(labels, {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
}

void MetricFamily::add_real(std::string_view labels, double value) { add_text(labels, fmt::format("{}", value)); }

void MetricFamily::expect(size_t samples, size_t labels_size) {
  if (samples_.empty()) samples_.reserve(samples * (name_.size() + labels_size + max_number_size));
}

void MetricFamily::add_text(std::string_view labels, std::string_view value) {
  samples_.append(name_).push_back('{');
  samples_.append(labels).append("} ", 2).append(value).push_back('\n');
}

MetricsPage::MetricsPage(std::vector<MetricFamilies> sources) : sources_(std::move(sources)) {
  std::map<std::string_view, std::vector<std::string_view>> by_heading;
  for (const MetricFamilies& source : sources_) {
    for (const MetricFamily& family : *source) {
      if (!family.samples().empty()) by_heading[family.heading()].push_back(family.samples());
    }
  }
  for (const auto& [heading, samples] : by_heading) {
    pieces_.push_back(heading);
    pieces_.insert(pieces_.end(), samples.begin(), samples.end());
  }
  for (const std::string_view piece : pieces_) size_ += piece.size();
}

std::string MetricsPage::text() const {
  std::string whole;
  whole.reserve(size_);
  for (const std::string_view piece : pieces_) whole += piece;
  return whole;
}

}  // namespace ibx
