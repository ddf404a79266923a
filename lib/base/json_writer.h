#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>

#include "base/ids.h"
#include "base/output.h"
#include "base/time.h"

namespace ibx {

// In quotes and escaped. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text, bool ascii_only);

// Streams compact JSON; a newline follows each complete document.
//
//   const auto port = json.object();
//   json.member("lid", lid);
//   const auto peers = json.key("peers").array();
class JsonWriter {
 public:
  // Closes its object or array when it goes out of scope.
  class [[nodiscard]] Scope {
   public:
    Scope(JsonWriter& writer, char opener, char closer) : writer_(writer), closer_(closer) { writer.open(opener); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { writer_.close(closer_); }

   private:
    JsonWriter& writer_;
    char closer_;
  };

  explicit JsonWriter(Output& out) : out_(out) {}

  Scope object() { return {*this, '{', '}'}; }
  Scope array() { return {*this, '[', ']'}; }
  JsonWriter& key(std::string_view name);

  void value(std::string_view text);  // any bytes; what is not UTF-8 becomes U+FFFD
  void value(const char* text) { value(std::string_view(text)); }
  void value(std::nullptr_t) { literal("null"); }
  void value(bool truth) { literal(truth ? "true" : "false"); }
  void value(double number);  // null unless finite
  void value(Guid guid) { value(to_string(guid)); }
  void value(Lid lid) { value(raw(lid)); }
  void value(const Gid& gid) { value(to_string(gid)); }
  void value(WallTime time) { value(to_seconds(time)); }
  template <std::integral Number>
  void value(Number number) {
    const fmt::format_int digits(+number);
    literal({digits.data(), digits.size()});
  }
  template <typename T>
  void value(const std::optional<T>& maybe) {
    if (maybe) {
      value(*maybe);
    } else {
      value(nullptr);
    }
  }

  template <typename T>
  void member(std::string_view name, const T& content) {
    key(name).value(content);
  }

  // An array, of what `write` makes of each item.
  template <typename Items, typename Write>
  void list(std::string_view name, const Items& items, Write write) {
    const Scope all = key(name).array();
    for (const auto& item : items) write(item);
  }
  template <typename Items>
  void list(std::string_view name, const Items& items) {
    list(name, items, [this](const auto& item) { this->value(item); });
  }

 private:
  void open(char opener);
  void close(char closer);
  void literal(std::string_view text);
  void separate();

  Output& out_;
  int depth_ = 0;
  bool needs_comma_ = false;
};

// The frame that every applet's JSON shares: {"schema":1,"fabrics":[{"via":...,<members>},...]}
class FabricsDocument {
 public:
  explicit FabricsDocument(Output& out);
  FabricsDocument(const FabricsDocument&) = delete;
  FabricsDocument& operator=(const FabricsDocument&) = delete;

  // Ends the previous fabric's object and begins the next; write its members to the result.
  JsonWriter& fabric(std::string_view via);

 private:
  JsonWriter json_;
  std::optional<JsonWriter::Scope> document_, fabrics_, fabric_;
};

}  // namespace ibx
