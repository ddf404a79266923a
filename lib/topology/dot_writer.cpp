#include "topology/dot_writer.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace ibx {
namespace {

// Names are wider than tall, so a long tier is easier to read as a column.
constexpr size_t longest_row = 12;
// Past these, labels on the lines hide each other, and dot needs minutes to find a better order.
constexpr size_t most_labelled_bundles = 40, most_bundles_to_untangle = 1000;

// In a quoted string Graphviz still expands backslash sequences and HTML entities.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : without_controls(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

std::string_view look_of(Sketch::Kind kind) {
  switch (kind) {
    case Sketch::Kind::host:
      return R"(style="filled,rounded", fillcolor="#f1f5f9")";
    case Sketch::Kind::hosts:
      return R"(shape=box3d, fillcolor="#f1f5f9")";
    case Sketch::Kind::router:
      return R"(shape=hexagon, fillcolor="#dcfce7")";
    case Sketch::Kind::director:
      return R"(shape=box3d, fillcolor="#bfdbfe", height=1)";
    case Sketch::Kind::silent:
      return R"(style="filled,dashed", fillcolor="#fee2e2", color="#dc2626")";
    case Sketch::Kind::switch_node:
      break;
  }
  return R"(fillcolor="#dbeafe")";
}

// The commonest rate is grey; each other one has a colour, which the caption explains.
class RateColours {
 public:
  explicit RateColours(const Sketch& sketch) {
    std::map<std::string, size_t> counts;
    for (const auto& bundle : sketch.bundles) {
      if (bundle.rate.known()) counts[to_string(bundle.rate)] += bundle.cables;
    }
    rates_.assign(counts.begin(), counts.end());
    std::ranges::stable_sort(rates_, std::greater(), &Count::second);
  }

  [[nodiscard]] bool is_usual(LinkRate rate) const { return place_of(rate) == 0; }
  [[nodiscard]] std::string_view of(LinkRate rate) const { return rate.known() ? colour(place_of(rate)) : "#dc2626"; }

  void write_caption(Output& out) const {
    for (size_t place = 0; place < rates_.size(); ++place) {
      out.print(R"({}<font color="{}">{} at {}</font>)", place == 0 ? "<br/>" : ", ", colour(place),
                count_of(rates_[place].second, "link"), rates_[place].first);
    }
  }

 private:
  using Count = std::pair<std::string, size_t>;

  static std::string_view colour(size_t place) {
    static constexpr std::string_view palette[] = {"#64748b", "#d97706", "#9333ea", "#0d9488", "#db2777", "#2563eb"};
    return palette[std::min(place, std::size(palette) - 1)];
  }

  [[nodiscard]] size_t place_of(LinkRate rate) const {
    return static_cast<size_t>(std::ranges::find(rates_, to_string(rate), &Count::first) - rates_.begin());
  }

  std::vector<Count> rates_;
};

std::vector<size_t> tier_sizes(const Sketch& sketch) {
  std::vector<size_t> sizes;
  for (size_t place = 0; place < sketch.boxes.size(); ++place) {
    if (place == 0 || sketch.boxes[place].tier != sketch.boxes[place - 1].tier) sizes.push_back(0);
    ++sizes.back();
  }
  return sizes;
}

void write_layout(Output& out, const Sketch& sketch, size_t longest_tier, const RateColours& colours) {
  const double gap = std::clamp(0.1 * static_cast<double>(longest_tier), 0.8, 12.0);
  out.print("  graph [rankdir={}, ranksep={:.1f}, nodesep=0.12, splines=line, outputorder=edgesfirst, pad=0.2];\n",
            longest_tier > longest_row ? "LR" : "TB", gap);
  if (sketch.bundles.size() > most_bundles_to_untangle) out.write("  graph [mclimit=0.1, nslimit=2];\n");
  out.write(R"(  graph [fontname="Helvetica", fontsize=12, labelloc=t, label=<InfiniBand fabric)");
  colours.write_caption(out);
  out.write(">];\n");
  out.write(R"(  node [shape=box, style=filled, color="#475569", fontname="Helvetica", fontsize=11, height=0.3];)");
  out.write("\n  edge [fontname=\"Helvetica\", fontsize=9];\n");
}

void write_tier(Output& out, const Sketch& sketch, size_t first, size_t count) {
  out.write("  {\n    rank=same;\n");
  for (size_t place = first; place < first + count; ++place) {
    const auto& box = sketch.boxes[place];
    out.print("    n{} [label=\"{}{}{}\", {}];\n", place, dot_text(box.title), box.detail.empty() ? "" : "\\n",
              dot_text(box.detail), look_of(box.kind));
  }
  out.write("  }\n");
}

void write_bundle(Output& out, const Sketch& sketch, const Sketch::Bundle& bundle, const RateColours& colours) {
  const bool to_hosts = sketch.boxes[bundle.lower].kind == Sketch::Kind::hosts;
  out.print("  n{} -- n{} [color=\"{}\", penwidth={:.1f}", bundle.upper, bundle.lower, colours.of(bundle.rate),
            0.8 + 0.6 * std::log2(static_cast<double>(bundle.cables)));
  if (!bundle.rate.known()) {
    out.write(", style=dashed];\n");
    return;
  }
  out.print(", tooltip=\"{} at {}\"", count_of(bundle.cables, "link"), to_string(bundle.rate));
  if (to_hosts) out.write(", weight=100");
  std::vector<std::string> label;
  if (bundle.cables > 1 && !(to_hosts && colours.is_usual(bundle.rate)))
    label.push_back(fmt::format("{}×", bundle.cables));
  if (!colours.is_usual(bundle.rate)) label.push_back(to_string(bundle.rate));
  if (!label.empty() && sketch.bundles.size() <= most_labelled_bundles) {
    out.print(R"(, xlabel="{}", fontcolor="{}")", join(label, " "), colours.of(bundle.rate));
  }
  out.write("];\n");
}

}  // namespace

void write_dot(Output& out, const Sketch& sketch, std::string_view title) {
  const RateColours colours(sketch);
  const auto sizes = tier_sizes(sketch);
  out.print("graph \"{}\" {{\n", dot_text(title));
  write_layout(out, sketch, sizes.empty() ? 0 : std::ranges::max(sizes), colours);
  size_t first = 0;
  for (const size_t count : sizes) {
    write_tier(out, sketch, first, count);
    first += count;
  }
  for (const auto& bundle : sketch.bundles) write_bundle(out, sketch, bundle, colours);
  out.write("}\n");
}

}  // namespace ibx
