#pragma once

#include "mad/request.h"
#include "model/failure.h"

namespace ibx {

// `failure`, with the kind and the reason of what happened to a request.
inline Failure caused_by(Failure failure, const MadFailure& why) {
  using Why = MadFailure::Kind;
  failure.kind = why.kind == Why::timeout     ? Failure::Kind::no_answer
                 : why.kind == Why::local     ? Failure::Kind::local_port
                 : why.kind == Why::no_key    ? Failure::Kind::no_key
                 : why.kind == Why::bad_reply ? Failure::Kind::bad_data
                                              : Failure::Kind::refused;
  failure.reason = describe(why);
  return failure;
}

}  // namespace ibx
