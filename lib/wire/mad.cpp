#include "wire/mad.h"

#include <fmt/format.h>

#include <vector>

#include "base/text.h"
#include "wire/class_facts.h"

namespace ibx {
namespace {

std::string_view invalid_field_words(uint16_t code) {
  switch (code) {
    case mad_status::bad_version:
      return "the class or its version is not supported";
    case mad_status::bad_method:
      return "the method is not supported";
    case mad_status::bad_attribute:
      return "the attribute is not supported";
    case mad_status::bad_value:
      return "a value in the attribute or its modifier is not valid, such as a port that does not exist";
    default:
      return "a field is not valid";
  }
}

std::string_view sa_status_words(unsigned code) {
  constexpr std::array<std::string_view, 8> words{
      "the SA is out of resources",        "the SA finds the request invalid or not allowed without an SM_Key",
      "the SA has no such record",         "more than one record matches",
      "a GID in the request is not valid", "the request has too few components",
      "the SA denied the request",         "the SA suggests another priority"};
  return code <= words.size() ? words[code - 1] : "an SA error that has no name";
}

}  // namespace

Mad Mad::request(MadClass of_class, Method with_method, uint16_t attribute_id, uint32_t attribute_modifier) {
  const ClassFacts facts = facts_of(of_class);
  return Mad()
      .set(base_version, 1)
      .set(mad_class, of_class)
      .set(class_version, facts.version)
      .set(oui, facts.oui)
      .set(method, with_method)
      .set(attribute, attribute_id)
      .set(modifier, attribute_modifier);
}

uint16_t Mad::status() const {
  const uint16_t word = get(status_word);
  return get(mad_class) == MadClass::directed_smp ? word & 0x7fff : word;
}

std::string describe_status(MadClass mad_class, uint16_t status) {
  if (status == 0) return "success";
  std::vector<std::string> parts;
  if ((status & mad_status::busy) != 0) parts.emplace_back("busy");
  if ((status & mad_status::redirect) != 0) parts.emplace_back("redirected");
  if (const uint16_t code = status & mad_status::invalid_field_mask; code != 0) {
    parts.emplace_back(invalid_field_words(code));
  }
  if (const unsigned code = status >> 8U; code != 0) {
    parts.emplace_back(mad_class == MadClass::sa ? sa_status_words(code) : "an error particular to the class");
  }
  if (parts.empty()) parts.emplace_back("an error that has no name");
  return fmt::format("{} (status {:#06x})", join(parts, "; "), status);
}

}  // namespace ibx
