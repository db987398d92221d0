// A regression as the JUnit XML that CI services read.
#include <fmt/format.h>

#include "isa/base/lines.h"
#include "testbench/io/svg.h"
#include "testbench/regress/regression.h"

namespace ktsim {

std::string junit_text(const Regression& regression, const std::string& suite,
                       const std::function<std::string(const Case&)>& details) {
  using enum Case::Status;
  const std::string name = xml_escaped(suite);
  std::string cases;
  double seconds = 0;
  for (const Case& one : regression.cases) {
    seconds += one.seconds;
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n", name,
                         xml_escaped(one.name), one.seconds);
    if (one.status == kIdle) {
      cases += "      <skipped message=\"no flit was compared\"/>\n";
    } else if (one.status != kPassed) {
      const std::string text = details(one);
      std::string body;
      for (std::string_view rest = text; !rest.empty();)
        body += xml_escaped(take_line(rest)) + "\n";
      cases += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n",
                           one.status == kFailed ? "failure" : "error",
                           body.substr(0, body.find('\n')), body);
    }
    cases += "    </testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{}\" "
      "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n{}  "
      "</testsuite>\n</testsuites>\n",
      name, regression.cases.size(), regression.count(kFailed), regression.count(kRefused),
      regression.count(kIdle), seconds, cases);
}

}  // namespace ktsim
