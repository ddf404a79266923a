#include "base/json_writer.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace ibx {

std::string json_string(std::string_view text, bool ascii_only) {
  return nlohmann::json(text).dump(-1, ' ', ascii_only, nlohmann::json::error_handler_t::replace);
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_.put(':');
  needs_comma_ = false;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  constexpr bool ascii_only = true;  // so that no control character of any kind reaches a terminal
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::all_of(text.begin(), text.end(), is_plain)) return literal(json_string(text, ascii_only));
  separate();
  out_.put('"');
  out_.write(text);
  out_.put('"');
}

void JsonWriter::value(double number) { literal(std::isfinite(number) ? fmt::format("{}", number) : "null"); }

void JsonWriter::open(char opener) {
  separate();
  out_.put(opener);
  needs_comma_ = false;
  ++depth_;
}

void JsonWriter::close(char closer) {
  out_.put(closer);
  needs_comma_ = --depth_ > 0;
  if (depth_ == 0) out_.write("\n");
}

void JsonWriter::literal(std::string_view text) {
  separate();
  out_.write(text);
}

void JsonWriter::separate() {
  if (needs_comma_) out_.put(',');
  needs_comma_ = true;
}

FabricsDocument::FabricsDocument(Output& out) : json_(out) {
  document_.emplace(json_, '{', '}');
  json_.member("schema", 1);
  fabrics_.emplace(json_.key("fabrics"), '[', ']');
}

JsonWriter& FabricsDocument::fabric(std::string_view via) {
  fabric_.emplace(json_, '{', '}');
  json_.member("via", via);
  return json_;
}

}  // namespace ibx
