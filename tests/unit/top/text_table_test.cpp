#include <gtest/gtest.h>

#include "report/table.h"

namespace ibx {
namespace {

TEST(TextTable, FitsColumnsToDisplayedCharactersAndMasksControls) {
  Output out;
  TextTable table(out, {{"NODE"}, {"LID", Align::right}, {"NOTE"}});
  table.add({{"Zürich\x1b"}, {"7"}, {"slow", Style::bad}});
  table.add({{"東京"}, {"1024"}, {""}});
  table.print();
  EXPECT_EQ(out.text(), "NODE      LID  NOTE\nZürich?     7  slow\n東京     1024\n");
}

TEST(TextTable, ALongCellOverflowsAFixedWidth) {
  Output out;
  TextTable table(out, {{"A", Align::left, 2}, {"B", Align::right, 3, 1}});
  table.print();
  table.print_row(TextTable::Row{{"long"}, {"1"}});
  EXPECT_EQ(out.text(), "A    B\nlong   1\n");
}

}  // namespace
}  // namespace ibx
