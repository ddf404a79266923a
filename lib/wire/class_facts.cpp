#include "wire/class_facts.h"

#include <fmt/format.h>

#include <array>

namespace ibx {
namespace {

constexpr uint32_t openib_oui = 0x001405;

constexpr std::array known_classes{
    ClassFacts{.mad_class = MadClass::smp,
               .name = "subnet management",
               .kernel_window = 128,
               .left_for_sm = 32,
               .per_node = 2},
    ClassFacts{.mad_class = MadClass::performance, .name = "performance management"},
    ClassFacts{.mad_class = MadClass::sa,
               .name = "subnet administration",
               .version = 2,
               .data_offset = 56,
               .rmpp = true,
               .kernel_window = 16,
               .resend_early = false},
    ClassFacts{.mad_class = MadClass::nvidia, .name = "NVIDIA's vendor class", .data_offset = 32, .per_node = 1},
    ClassFacts{.mad_class = MadClass::ping, .name = "ibping", .data_offset = 40, .oui = openib_oui},
};

}  // namespace

ClassFacts facts_of(MadClass mad_class) {
  for (const ClassFacts& facts : known_classes) {
    if (facts.mad_class == without_routing(mad_class)) return facts;
  }
  return {.mad_class = mad_class};
}

std::string describe_requests(MadClass mad_class, Method method) {
  if (mad_class == MadClass::sa && method == Method::report) return "the SA's reports";
  return fmt::format("the requests of {} (method {:#04x})", facts_of(mad_class).name, raw(method));
}

}  // namespace ibx
