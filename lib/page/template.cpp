#include "page/template.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"

namespace ibx::page {
namespace {

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : is_utf8(text) ? without_controls(text) : printable_ascii(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      markup += c;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return markup;
}

// Cuts off what comes before the mark, and the mark.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), before.size() + mark.size()));
  return before;
}

}  // namespace

Fields& Fields::set(std::string_view name, std::string_view text) { return set_source(name, escaped(text)); }

Fields& Fields::set_source(std::string_view name, std::string_view source) {
  field(name).markup = source;
  return *this;
}

// Only a '<' can end a script element or change how it is parsed, and JSON has none outside its strings.
Fields& Fields::set_json(std::string_view name, std::string_view json) {
  std::string& markup = field(name).markup;
  while (json.find('<') != std::string_view::npos) markup.append(take_until(json, "<")).append("\\u003c");
  markup += json;
  return *this;
}

Fields& Fields::add(std::string_view list) { return field(list).entries.emplace_back(); }

void Fields::fill(Output& out, std::string_view html) const {
  while (!html.empty()) {
    std::string_view plain = take_until(html, "<!--");
    while (!plain.empty()) {
      out.write(take_until(plain, "{{"));
      if (const Field* found = find(take_until(plain, "}}"))) out.write(found->markup);
    }
    if (html.empty()) return;
    const std::string_view keyword = take_until(html, " ");
    if (keyword == "if" || keyword == "each") {
      html = fill_section(out, keyword, html);
    } else {
      take_until(html, "-->");
    }
  }
}

std::string_view Fields::fill_section(Output& out, std::string_view keyword, std::string_view html) const {
  const std::string_view name = take_until(html, "-->");
  const std::string_view body = take_until(html, fmt::format("<!--end {} {}-->", keyword, name));
  const Field* found = find(name);
  if (found == nullptr) return html;
  if (keyword == "each") {
    for (const Fields& entry : found->entries) entry.fill(out, body);
  } else if (!found->markup.empty() || !found->entries.empty()) {
    fill(out, body);
  }
  return html;
}

Fields::Field& Fields::field(std::string_view name) {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  return found != fields_.end() ? *found : fields_.emplace_back(Field{name});
}

const Fields::Field* Fields::find(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  return found != fields_.end() ? &*found : nullptr;
}

}  // namespace ibx::page
