#include "apps/input/workload.hpp"

#include <doctest/doctest.h>

#include "base/error.hpp"
#include "kernels/cholesky/cholesky.hpp"

namespace tilefit::test {
namespace {

Workload parse(std::string_view text) { return parse_workload(text, "w.csv").workload; }

std::string error_in(std::string_view text) {
  try {
    parse(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("every form of a workload file gives the same problems") {
  const Workload expected{{{.m = 64, .n = 33, .k = 8, .transb = Trans::transpose, .align = 4}, 3},
                          {{.op = ops::potrf, .type = Type::f64, .n = 100, .uplo = Uplo::lower}, 1}};
  const std::string clean = "op,type,m,n,k,transb,calls\ngemm,f32,64,33,8,T,3\npotrf,f64,,100,,,\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           clean, utf16, "\xef\xbb\xbfOP,Type,M,N,K,TransB,Calls\r\nGEMM,F32,64,33,8,t,3\r\nPotrf,F64,,100\r\n",
           "op;type;m;n;k;transb;calls\r;;64,0;33.00;8;T;3\rpotrf;f64;100;100;;;",
           "k\tn\tm\ttransb\top\ttype\tcalls\n 8 \t 33\t64\tC\t\t\t3\n\t100\t\t\tpotrf\tf64\t\n",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one file, over several lines.
           "My \"shapes, by size\n\n# a comment\nop,type,m,n,k,transb,calls,note,\n,,,,\n\"gemm\", "
           "\"f32\",64,33,8,T,1,\"a, \"\"b\"\"\nc\"\n"
           "\"# in quotes, too\",,\n,,64,33,8,T,2 ,#1\npotrf,f64,,100,,,1\n",
           "op,type,m,n,k,transb,calls\ngemm,f32,64,33,8,T,3 # often, at "
           "start-up\nop,type,m,n,k,transb,calls\npotrf,f64,,100,,,\n"}) {
    INFO(text);
    CHECK((parse(text) == expected));
  }
}

TEST_CASE("a mistake in a workload file is named with its line") {
  CHECK(error_in("") == "w.csv: no header line has a column 'n'");
  CHECK(error_in("\xff\xfeN").starts_with("w.csv is not valid UTF-16 from byte 2 on"));
  CHECK(error_in("m,n,k\n") == "w.csv has a header, and no problems");
  CHECK(error_in("m,n,k\n\n1,2\n") == "w.csv:3: k is missing");
  CHECK(error_in("m;n;k\n4.096;1;1\n") == "w.csv:2: m is '4.096'; write a whole number from 1, in plain digits");
  CHECK(error_in("m,n,k\n4,096,1,1\n") ==
        "w.csv:2: the row has 4 cells, and the header 3; write numbers without thousands separators");
  CHECK(error_in("m,n,k\n1,-2,1\n") == "w.csv:2: n is '-2'; write a whole number from 1, in plain digits");
  CHECK(error_in("m,n,k\n#N/A,2,1\n1,1,1\n").starts_with("w.csv:2: m is '#N/A'"));
  CHECK(error_in("m,n,k,calls\n1,2,1,#DIV/0!\n").starts_with("w.csv:2: calls is '#DIV/0!'"));
  CHECK(error_in("m,n,k,M\n1,1,1,2\n") == "w.csv: two columns are named 'm'");
  CHECK(error_in("op,n\nlu\x1b,4\n").starts_with("w.csv:2: unknown operation 'lu\\x1b'; use one of gemm, potrf, "));
  CHECK(error_in("op,m,n\npotrf,3,4\n") == "w.csv:2: m and n differ, and potrf takes square matrices");
  CHECK(error_in("m,n,k\n1,\"2,3\n") == "w.csv:2: a quote is never closed");
  CHECK(error_in("m,n,k\n9999999999,9999999999,1\n") == "w.csv:2: the sizes are beyond any device's memory");
  CHECK(error_in("m,n,k,type,math\n1,1,1,f64,tf32\n") == "w.csv:2: math tf32 is for f32, not f64");
  CHECK(error_in("m,n,k,align\n1,1,1,6\n") ==
        "w.csv:2: align is '6'; it counts bytes, and for f32 must be a power of two from 4");
}

}  // namespace
}  // namespace tilefit::test
