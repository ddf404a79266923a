#include "base/gzip.h"
#include "formats/snapshot/snapshot_file.h"
#include "snapshot_reports.h"

// An input that is not compressed is taken as the payload, so that changes to it get past the checksum.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const auto file =
      decode_snapshots(looks_like_gzip(input) ? std::string(input) : gzip(input, GzipWriter::Effort::fastest), "fuzz");
  if (!file) return 0;
  for (const Snapshot& snapshot : file->fabrics) make_every_report(snapshot);
  if (!decode_snapshots(encode_snapshots(file->fabrics).value(), "again")) std::abort();
  return 0;
}
