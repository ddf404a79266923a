// Prometheus's text format, version 0.0.4. Nine tenths of it repeat names and labels, so it is held without those
// repeats, and spelt out only while it is sent.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/gzip.h"

namespace ibx {

// name="value", where the value may be any bytes.
std::string metric_label(std::string_view name, std::string_view value);

// The labels of series, for any number of families to refer to.
class LabelSets {
 public:
  enum class Id : uint32_t {};

  // `labels` are results of metric_label(), joined by commas.
  Id add(std::string_view labels);
  [[nodiscard]] std::string_view operator[](Id id) const;

  friend bool operator==(const LabelSets&, const LabelSets&) = default;

 private:
  struct Place {
    uint32_t block, end;
    friend bool operator==(const Place&, const Place&) = default;
  };

  std::vector<std::string> blocks_;  // so that growth copies nothing
  std::vector<Place> places_;
};

// The samples of one metric. A name that ends in _total is a counter, and any other a gauge.
class MetricFamily {
 public:
  MetricFamily(std::string name, std::string_view help,
               std::shared_ptr<LabelSets> labels = std::make_shared<LabelSets>());

  // `labels` are results of metric_label(), joined by commas, or their place in the family's LabelSets.
  void add(std::string_view labels, uint64_t value) { add(labels_->add(labels), value); }
  void add(LabelSets::Id labels, uint64_t value);
  void add_real(std::string_view labels, double value) { add_real(labels_->add(labels), value); }
  void add_real(LabelSets::Id labels, double value);

  [[nodiscard]] std::string_view heading() const { return heading_; }
  // Of the samples as text.
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string samples() const;

  // How far the samples have been spelt out.
  struct Cursor {
    size_t at = 0;
    uint32_t labels = 0;
  };
  // Appends lines until `text` has at least `enough` bytes. False once there are no more.
  bool spell_out(Cursor& cursor, std::string& text, size_t enough) const;

  // Compresses about so many more bytes of the samples, and keeps the result. Null until all are done.
  const GzipPiece* compress_some(size_t bytes) const;

  friend void share_labels(std::span<MetricFamily> families, std::span<const MetricFamily> earlier);

 private:
  struct Compression {
    std::unique_ptr<GzipWriter> writer = std::make_unique<GzipWriter>();  // null when it is done
    Cursor cursor;
    GzipPiece piece;
  };

  void add_text(LabelSets::Id labels, std::string_view value);

  std::string name_, heading_;
  std::shared_ptr<LabelSets> labels_;
  // For each sample: a byte for the step from the last one's labels, or `long_step` and their id; the value; a newline.
  std::string packed_;
  uint32_t last_labels_ = 0;
  size_t size_ = 0;
  mutable std::shared_ptr<Compression> compression_;
};

// Makes `families` use the labels of `earlier` where those are equal, as they mostly are. A slow scrape that still
// holds `earlier` then keeps only its values in memory. Nothing may be added to `families` afterwards.
void share_labels(std::span<MetricFamily> families, std::span<const MetricFamily> earlier);

// Shared, so that a slow scrape can finish with a sweep that has since been replaced.
using MetricFamilies = std::shared_ptr<const std::vector<MetricFamily>>;

}  // namespace ibx
