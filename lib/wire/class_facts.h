#pragma once

#include <string>
#include <string_view>

#include "wire/mad.h"

namespace ibx {

// What differs from one management class to the next. The defaults are those of a plain general service.
struct ClassFacts {
  MadClass mad_class{};
  std::string_view name = "an unknown class";
  uint8_t version = 1;
  uint8_t data_offset = 64;    // in bytes, from the start of the MAD
  bool rmpp = false;           // a message may be longer or shorter than one MAD; the kernel reassembles it
  uint32_t oui = 0;            // whose class it is, for classes 0x30 to 0x4f
  unsigned kernel_window = 0;  // most requests that the kernel lets await an answer; 0 is no limit
  unsigned left_for_sm = 0;    // the part of that window kept free for a subnet manager on this host
  unsigned per_node = 8;       // most requests outstanding at one node
  bool resend_early = true;    // whether a Get is cheap enough to repeat before its timeout
};

ClassFacts facts_of(MadClass mad_class);

// For messages: "the SA's reports", "the requests of ibping (method 0x01)".
std::string describe_requests(MadClass mad_class, Method method);

}  // namespace ibx
