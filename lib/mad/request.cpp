#include "mad/request.h"

namespace ibx {

bool MadFailure::unsupported() const {
  const uint16_t code = status & mad_status::invalid_field_mask;
  return kind == Kind::status && code != 0 && code <= mad_status::bad_attribute;
}

std::string describe(const MadFailure& failure) {
  switch (failure.kind) {
    case MadFailure::Kind::timeout:
      return "no answer";
    case MadFailure::Kind::busy:
      return "it keeps answering that it is busy";
    case MadFailure::Kind::status:
      return describe_status(failure.mad_class, failure.status);
    case MadFailure::Kind::too_many_redirects:
      return "it was redirected too many times";
    case MadFailure::Kind::bad_reply:
      return "the reply makes no sense: " + failure.detail;
    case MadFailure::Kind::local:
    case MadFailure::Kind::no_key:
      break;
  }
  return failure.detail;
}

}  // namespace ibx
