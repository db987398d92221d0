// Writes SVG elements, and keeps users' text from becoming markup.
#include "testbench/io/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "testbench/io/text.h"

namespace ktsim {
namespace {

std::string ending(std::string_view element, std::string_view tip) {
  return tip.empty() ? "/>\n" : fmt::format("><title>{}</title></{}>\n", xml_escaped(tip), element);
}

}  // namespace

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : valid_utf8(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += static_cast<unsigned char>(c) < ' ' ? '?' : c;
    }
    // XML forbids these two characters as well.
    if (escaped.ends_with("\uFFFE") || escaped.ends_with("\uFFFF"))
      escaped.replace(escaped.size() - 3, 3, "?");
  }
  return escaped;
}

std::vector<std::int64_t> round_ticks(std::int64_t last, int most) {
  for (std::int64_t decade = 1;; decade *= 10) {
    for (const std::int64_t step : {decade, 2 * decade, 5 * decade}) {
      if (last / step > most) continue;
      std::vector<std::int64_t> ticks;
      for (std::int64_t tick = 0; tick <= last; tick += step) ticks.push_back(tick);
      return ticks;
    }
  }
}

void Svg::text(double x, double y, std::string_view text, std::string_view style) {
  body_ +=
      fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, style, xml_escaped(text));
}

void Svg::line(double x1, double y1, double x2, double y2, std::string_view style) {
  path(fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x1, y1, x2, y2), style);
}

void Svg::rectangle(double x, double y, double width, double height, std::string_view style) {
  body_ += fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" {}/>\n",
                       x, y, width, height, style);
}

void Svg::circle(double x, double y, double radius, std::string_view style, std::string_view tip) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}{})", x, y, radius, style,
                       ending("circle", tip));
}

void Svg::path(std::string_view data, std::string_view style, std::string_view tip) {
  body_ += fmt::format(R"(<path {} d="{}"{})", style, data, ending("path", tip));
}

std::string Svg::document(double width, double height) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
      R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" font-size="12" fill="#222">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
      width, height, body_);
}

}  // namespace ktsim
