#include <zlib.h>

#include <array>

#include "base/text.h"
#include "formats/fabric_file.h"

namespace {

std::string little_endian(uint64_t value, size_t bytes) {
  std::string text;
  for (size_t at = 0; at < bytes; ++at) text += static_cast<char>(value >> (8 * at));
  return text;
}

// A zip file of the parts between form feeds, with the checksums that a fuzzer would never find.
std::string zipped(std::string_view input) {
  constexpr std::array<std::string_view, 5> names{"_rels/.rels", "xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                                  "xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"};
  const std::vector<std::string_view> parts = ibx::split(input, '\f');
  const size_t count = std::min(parts.size(), names.size());
  std::string files, directory;
  for (size_t at = 0; at < count; ++at) {
    const std::string_view part = parts[at];
    const std::string name(names.at(at)), length = little_endian(part.size(), 4);
    std::string header(10, '\0');
    header += little_endian(crc32_z(0, reinterpret_cast<const Bytef*>(part.data()), part.size()), 4);
    header.append(length).append(length).append(little_endian(name.size(), 4));
    directory.append("PK\1\2").append(2, '\0').append(header).append(10, '\0');
    directory.append(little_endian(files.size(), 4)).append(name);
    files.append("PK\3\4").append(header).append(name).append(part);
  }
  return files + directory + "PK\5\6" + std::string(4, '\0') + little_endian(count, 2) + little_endian(count, 2) +
         little_endian(directory.size(), 4) + little_endian(files.size(), 4) + std::string(2, '\0');
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  static_cast<void>(ibx::parse_baseline(input.starts_with("PK") ? std::string(input) : zipped(input), "fuzz.xlsx"));
  return 0;
}
