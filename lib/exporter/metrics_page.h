#pragma once

#include <list>

#include "exporter/metrics_text.h"

namespace ibx {

// A whole exposition, to be read once. The samples of a name stand together, as they must.
class MetricsPage {
 public:
  explicit MetricsPage(std::vector<MetricFamilies> sources);

  // Does a few milliseconds of the work of turning it into gzip, and says whether all is done. The families keep what
  // has been done, so a sweep is compressed once however often it is scraped.
  bool compress_some();

  // These give the text or, once compress_some() has said so, its gzip.
  [[nodiscard]] size_t size() const { return size_; }
  // Valid until the next call; empty at the end.
  std::string_view next_piece();
  std::string whole();

 private:
  struct Section {
    const MetricFamily* family;
    bool has_heading;
  };

  std::vector<MetricFamilies> sources_;
  std::vector<Section> sections_;
  size_t size_ = 0;

  size_t compressed_ = 0;  // so many sections
  bool is_gzip_ = false;
  size_t next_ = 0;  // among the sections, or the pieces of gzip
  MetricFamily::Cursor cursor_;
  std::string text_;
  std::list<GzipPiece> own_pieces_;
  std::vector<const GzipPiece*> pieces_;
};

}  // namespace ibx
