// Fills in a template of HTML. This is the only place where text becomes markup.
//
//   {{name}}                                 a text, escaped; it may stand in an attribute that has quotes
//   <!--if name--> ... <!--end if name-->    only if that text or list is not empty
//   <!--each name--> ... <!--end each name-->  once for each entry of a list, with that entry's fields
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"

namespace ibx::page {

// Names must outlive it. One that was not set is empty.
class Fields {
 public:
  Fields& set(std::string_view name, std::string_view text);
  // For the page's own style and script, which go in as they are.
  Fields& set_source(std::string_view name, std::string_view source);
  // For the content of a script element of type application/json.
  Fields& set_json(std::string_view name, std::string_view json);
  // A new last entry of a list.
  Fields& add(std::string_view list);

  void fill(Output& out, std::string_view html) const;

 private:
  struct Field {
    std::string_view name;
    std::string markup;
    std::list<Fields> entries;
  };

  Field& field(std::string_view name);
  [[nodiscard]] const Field* find(std::string_view name) const;
  // `html` begins with a section's name. Gives what follows the section.
  std::string_view fill_section(Output& out, std::string_view keyword, std::string_view html) const;

  std::vector<Field> fields_;
};

}  // namespace ibx::page
