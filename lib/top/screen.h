#pragma once

#include "report/styled_text.h"
#include "top/keys.h"
#include "top/selection.h"

namespace ibx::top {

struct ScreenSize {
  size_t columns = 80, rows = 24;
};

// The live view: samples and keys go in, and lines come out. It knows no terminal.
class Screen {
 public:
  Screen(std::span<const std::string> vias, Selection selection);

  // `time` is when it was taken, for the title. While the view is paused the sample is held back.
  void show(size_t fabric, Sample sample, std::string time);
  void press(Key key);
  [[nodiscard]] bool wants_to_quit() const { return quit_; }

  // Exactly `size.rows` lines, none wider than `size.columns`.
  std::vector<StyledText> draw(ScreenSize size);

 private:
  enum class Page : uint8_t { links, problems, help };

  void edit_filter(Key key);
  void run_shortcut(char letter);
  void scroll(Key::Kind how);
  void show_page(Page page);
  void release_held();
  void reselect_rows();

  [[nodiscard]] StyledText title(size_t width) const;
  [[nodiscard]] StyledText footer(size_t width) const;
  [[nodiscard]] std::vector<StyledText> problem_lines(size_t width) const;
  void add_links(std::vector<StyledText>& lines, ScreenSize size);
  void add_text(std::vector<StyledText>& lines, std::span<const StyledText> text, ScreenSize size);
  void clamp_scroll(size_t total, size_t room);

  std::vector<Sample> samples_;              // by fabric
  std::vector<std::optional<Sample>> held_;  // the same
  std::string time_, held_time_;             // empty before the first sample
  Selection selection_;
  std::optional<std::vector<Row>> rows_;  // none where they must be selected again

  Page page_ = Page::links;
  size_t first_ = 0, room_ = 1, total_ = 0;  // the part of the page that is in view
  bool editing_ = false, paused_ = false, quit_ = false;
};

}  // namespace ibx::top
