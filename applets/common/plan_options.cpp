#include "applets/common/plan_options.h"

#include "formats/fabric_file.h"

namespace ibx::applets {

void PlanOptions::declare(CommandLine& line) {
  line.option("--sheet", "NAME", "Read this sheet of an .xlsx plan, by name or number; may be repeated",
              [this](std::string_view name) -> Result<> {
                if (name.empty()) return usage_error("the name is empty");
                choices_.sheets.emplace_back(name);
                return {};
              });
  line.option("--columns", "LIST", "A plan's NODE,PORT,NODE,PORT[,RATE] columns, each by title, number or letter",
              [this](std::string_view list) -> Result<> {
                choices_.columns = IBX_TRY(ColumnChoice::parse(list));
                return {};
              });
}

Result<Baseline> PlanOptions::read(const std::string& path) const { return read_baseline(path, choices_); }

}  // namespace ibx::applets
