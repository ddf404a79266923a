#include "exporter/metrics_page.h"

#include <algorithm>

namespace ibx {
namespace {

// Small enough to stay in the processor's cache, and for every client to have one.
constexpr size_t text_piece_size = 96 << 10;
constexpr size_t bytes_compressed_at_once = 256 << 10;

}  // namespace

MetricsPage::MetricsPage(std::vector<MetricFamilies> sources) : sources_(std::move(sources)) {
  for (const MetricFamilies& source : sources_) {
    for (const MetricFamily& family : *source) {
      if (family.size() != 0) sections_.push_back({&family, true});
    }
  }
  std::ranges::stable_sort(sections_, {}, [](const Section& section) { return section.family->heading(); });
  std::string_view last_heading;
  for (auto& [family, has_heading] : sections_) {
    has_heading = std::exchange(last_heading, family->heading()) != family->heading();
    size_ += family->size() + (has_heading ? family->heading().size() : 0);
  }
}

bool MetricsPage::compress_some() {
  if (is_gzip_) return true;
  if (compressed_ < sections_.size()) {
    const auto [family, has_heading] = sections_[compressed_];
    const GzipPiece* samples = family->compress_some(bytes_compressed_at_once);
    if (samples == nullptr) return false;
    if (has_heading) {
      GzipWriter writer;
      writer.write(family->heading());
      pieces_.push_back(&own_pieces_.emplace_back(writer.finish_piece()));
    }
    pieces_.push_back(samples);
    ++compressed_;
    return false;
  }
  pieces_.push_back(&own_pieces_.emplace_back(GzipPiece{gzip_trailer(pieces_)}));
  pieces_.insert(pieces_.begin(), &own_pieces_.emplace_back(GzipPiece{std::string(gzip_header)}));
  size_ = 0;
  for (const GzipPiece* piece : pieces_) size_ += piece->bytes.size();
  is_gzip_ = true;
  return true;
}

std::string_view MetricsPage::next_piece() {
  if (is_gzip_) return next_ < pieces_.size() ? pieces_[next_++]->bytes : std::string_view();
  text_.clear();
  while (next_ < sections_.size() && text_.size() < text_piece_size) {
    const auto [family, has_heading] = sections_[next_];
    if (has_heading && cursor_.at == 0) text_ += family->heading();
    if (family->spell_out(cursor_, text_, text_piece_size)) break;
    cursor_ = {};
    ++next_;
  }
  return text_;
}

std::string MetricsPage::whole() {
  std::string all;
  for (std::string_view piece = next_piece(); !piece.empty(); piece = next_piece()) all += piece;
  return all;
}

}  // namespace ibx
