#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

// Declared before its definition, so that dropping a Result unread is a warning. After it would be too late.
#ifndef TL_EXPECTED_HPP
namespace tl {
template <class T, class E>
class [[nodiscard]] expected;
}  // namespace tl
#endif

#include <tl/expected.hpp>

namespace ibx {

// What went wrong, in words that name the cause. No prefix, full stop or newline.
struct Error {
  std::string message;
  bool is_usage = false;  // the command line is at fault, which has an exit status of its own
};

template <typename T = void, typename E = Error>
using Result = tl::expected<T, E>;
using Failed = tl::unexpected<Error>;

template <typename... Args>
[[nodiscard]] Failed fail(fmt::format_string<Args...> format, Args&&... args) {
  return Failed(Error{fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
[[nodiscard]] Failed usage_error(fmt::format_string<Args...> format, Args&&... args) {
  return Failed(Error{fmt::format(format, std::forward<Args>(args)...), true});
}

// "<what>: <the system's words for errno>"
[[nodiscard]] Failed fail_errno(std::string_view what);

}  // namespace ibx

// Returns the error of a Result from the calling function; else yields its value.
// Keep it out of braced initializers: when it returns, Clang does not destroy the members that were already made.
#define IBX_TRY(...)                                               \
  (__extension__({                                                 \
    auto&& ibx_tried = (__VA_ARGS__);                              \
    if (!ibx_tried) return tl::make_unexpected(ibx_tried.error()); \
    ::ibx::detail::unwrap(std::move(ibx_tried));                   \
  }))

namespace ibx::detail {

template <typename T, typename E>
T unwrap(tl::expected<T, E>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace ibx::detail
