// Prometheus's text format, version 0.0.4.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ibx {

// name="value", where the value may be any bytes.
std::string metric_label(std::string_view name, std::string_view value);

// The samples of one metric. A name that ends in _total is a counter, and any other a gauge.
class MetricFamily {
 public:
  MetricFamily(std::string name, std::string_view help);

  // `labels` are results of metric_label(), joined by commas.
  void add(std::string_view labels, uint64_t value);
  void add_real(std::string_view labels, double value);
  // Called before the first of so many samples with labels of about this size, it saves copying.
  void expect(size_t samples, size_t labels_size);

  [[nodiscard]] std::string_view heading() const { return heading_; }
  [[nodiscard]] std::string_view samples() const { return samples_; }

 private:
  void add_text(std::string_view labels, std::string_view value);

  std::string name_, heading_, samples_;
};

// Shared, so that a slow scrape can finish with a sweep that has since been replaced.
using MetricFamilies = std::shared_ptr<const std::vector<MetricFamily>>;

// A whole exposition, in pieces that are sent without copying. The samples of a name stand together, as they must.
class MetricsPage {
 public:
  explicit MetricsPage(std::vector<MetricFamilies> sources);

  [[nodiscard]] std::span<const std::string_view> pieces() const { return pieces_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string text() const;

 private:
  std::vector<MetricFamilies> sources_;
  std::vector<std::string_view> pieces_;
  size_t size_ = 0;
};

}  // namespace ibx
