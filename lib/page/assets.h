// The files of lib/page/assets, which the build turns into these.
#pragma once

#include <string_view>

namespace ibx::page::assets {

extern const std::string_view html, css, js;

}  // namespace ibx::page::assets
