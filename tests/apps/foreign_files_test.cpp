// Workloads from other tools. Those in files/ were written by PyTorch 2.11, cuBLASLt 13.1 and oneMKL 2024, for products
// of a row-major 24 x 56 and 56 x 40 matrix among others.
#include <doctest/doctest.h>

#include <algorithm>

#include "apps/input/workload.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

std::string sample(const std::string& name) {
  return read_file(Path(TILEFIT_SOURCE_FOLDER) / "tests/apps/files" / name).value();
}

Words rows_in(std::string_view text) {
  Words rows;
  for (const auto& [problem, calls] : parse_workload(text, "f").workload)
    rows.push_back(fmt::format("{:g} {} @{}", calls, describe(problem), problem.align));
  return rows;
}

Words notes_on(std::string_view text) { return parse_workload(text, "f").notes; }

// As Windows and its PowerShell save it.
void check_every_form(const std::string& text, const Words& expected) {
  std::string windows;
  std::string utf16 = "\xff\xfe";
  for (const char c : text) windows += c == '\n' ? "\r\n" : std::string(1, c);
  for (const char c : windows) utf16 += {c, '\0'};
  for (const std::string& form : {text, "\xef\xbb\xbf" + windows, utf16}) CHECK(rows_in(form) == expected);
}

TEST_CASE("other tools' names for columns and values are read") {
  const Words expected{"1 gemm bf16 24x40x56 NN batch 6 @16"};
  for (const char* text :
       {"m,n,k,batch_count,a_type\n24,40,56,6,bf16_r\n", "M,N,K,Batch Size,dtype\n24,40,56,6,torch.bfloat16\n",
        "m;n;k;batch;precision;transA;trans_b;d_type\n24;40;56;6;BF16;FALSE;CUBLAS_OP_N;bf16\n",
        "layout,m,n,k,batch,type\nrow_major,40,24,56,6,bf16\n"}) {
    check_every_form(text, expected);
    CHECK(notes_on(text).empty());
  }
  CHECK(rows_in("m,n,k,trans,lda,count\n8,8,8,TN,9,5\n") == Words{"5 gemm f32 8x8x8 TN align 4 @4"});
  CHECK(rows_in("m,n,k,layout\n4,8,16,NT\n") == Words{"1 gemm f32 4x8x16 NT @16"});
  CHECK(rows_in("layout,m,n,k,transb,bias,lda\nrow,4,8,16,T,true,18\n") ==
        Words{"1 gemm f32 8x4x16 TN bias row align 8 @8"});
  CHECK(rows_in("layout,op,n,uplo\nrow,potrf,8,L\n") == Words{"1 potrf f32 8 U @16"});
  CHECK(parse_workload("m,n,k,count\n8,8,8,1\n", "f").counts_calls);
  CHECK_FALSE(parse_workload("m,n,k\n8,8,8\n8,8,8\n", "f").counts_calls);
  CHECK_THROWS_WITH(rows_in("m,n,k,a_type,b_type\n8,8,8,f16_r,f8_r\n"),
                    "f:2: A is in f16 and B in f8_r; both must have one type");
}

TEST_CASE("a column that looks like a known one is never passed over in silence") {
  CHECK(notes_on("m,n,k,elem_type,x,B,y,us,note\n8,8,8,a,fp16,2,NT,3.5,see rocblas-bench\n") ==
        Words{"f: the column 'elem_type' is not read; if it means type, give it that name",
              "f: the column 'x' is not read; if it means type, give it that name",
              "f: the column 'b' is not read; if it means batch, give it that name",
              "f: the column 'y' is not read; if it means transa or transb, give it that name"});
  const char* both = "dtype,type,m,n,k\nf16,f64,8,8,8\n";
  CHECK(rows_in(both) == Words{"1 gemm f64 8x8x8 NN @16"});
  CHECK(notes_on(both) == Words{"f: the column 'dtype' is left out, as 'type' gives type"});

  const User user;
  CHECK(
      contains(user.tilefit({"show", "--workload", user.write("w.csv", both)}).err, "the column 'dtype' is left out"));
}

TEST_CASE("a file of PyTorch's TunableOp is a workload") {
  std::string text = sample("tunableop.csv");
  const Words expected{"1 gemm bf16 40x24x56 TN bias row @16", "1 gemm bf16 40x24x56 TN @16",
                       "1 gemm f32 40x24x56 NN @16",           "1 gemm bf16 40x24x56 NN batch 6 @16",
                       "1 gemm f64 40x24x56 NN @16",           "1 gemm f32 256x128x64 NN tf32 @16"};
  check_every_form(text, expected);
  CHECK(notes_on(text) == Words{"f is a file of PyTorch's TunableOp, with 6 calls of 6 problems and 1 other line"});
  CHECK_FALSE(parse_workload(text, "f").counts_calls);
  std::ranges::replace(text, ',', ';');
  CHECK(rows_in(text) == expected);
  CHECK(rows_in("ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_Half_TN,tn_48_32_64_ld_64_64_48_rw_1_bias_Half\n"
                "GemmTunableOp_c10::complex<float>_NT,nt_3_4_5\n") ==
        Words{"1 gemm e4m3 48x32x64 TN bias row scales vector out_type f16 @16", "1 gemm c32 3x4x5 NT @8"});
}

TEST_CASE("lines of rocblas-bench and hipblaslt-bench are a workload") {
  const std::string text =
      "     7 ./rocblas-bench -f gemm -r d --transposeA N --transposeB T -m 24 -n 40 -k 56 --alpha -1 --lda 25\n"
      "rocblas-bench -f gemm_strided_batched_ex -m 24 -n 40 -k 56 --a_type h --b_type h \\\n"
      "    --c_type s --d_type s --batch_count 6 # from the solver\n"
      "rocblas-bench -f trsm -r f32_r --side R --uplo L --transposeA T --diag N -m 16 -n 8\n"
      "rocblas-bench -f axpy -r s -n 100\n"
      "hipblaslt-bench --api_method c -m 48 -n 32 -k 64 --transA T --transB N --scaleA 1 --scaleB 1 --bias_vector"
      " --bias_source d --a_type f8_r --b_type f8_r --d_type bf16_r --activation_type gelu\n"
      "hipblaslt-bench -m 8 -n 8 -k 8\n"
      "hipblaslt-bench -m 8 -n 8 -k 8 --a_type bf8_r\n";
  check_every_form(
      text, {"7 gemm f64 24x40x56 NT align 8 @8", "1 gemm f16 24x40x56 NN out_type f32 batch 6 @16",
             "1 trsm f32 16x8 T L right @16", "1 gemm e4m3 48x32x64 TN bias row activation gelu scales tensor @16",
             "1 gemm f16 8x8x8 NN @16"});
  const Words notes = notes_on(text);
  CHECK(notes.at(0) == "f is a list of rocblas-bench lines, with 11 calls of 5 problems and 1 other line");
  CHECK(notes.at(1).starts_with("f:8: left out 1 line: unknown type 'bf8_r'"));
}

TEST_CASE("hipblaslt-bench's scales are read as each release writes them, and from any folder") {
  const std::string command = "srun -n 2 /opt/llm-bench/hipblaslt-bench -m 48 -n 32 -k 64 -r f8_r --d_type bf16_r ";
  for (const auto& [options, scales] : {std::pair("--scaleA --scaleB", " scales tensor"),
                                        {"--scaleA s --scaleB s", " scales tensor"},
                                        {"--scaleA 0 --scaleB 1", " scales tensor"},
                                        {"--scaleA v --scaleB v", " scales vector"},
                                        {"--scaleA 1 --scaleB 2", " scales vector"},
                                        {"--scaleA 0 --scaleB 0", ""}}) {
    CHECK(rows_in(command + options) == Words{fmt::format("1 gemm e4m3 48x32x64 NN{} @16", scales)});
  }
  CHECK(notes_on(command + '\n' + command + "--scaleA 3 --scaleB 3").at(1) ==
        "f:2: left out 1 line: tilefit has no scales of the mode 3");
}

TEST_CASE("a log of cuBLASLt is a workload in which only the products count") {
  const std::string text = sample("cublaslt.log");
  check_every_form(text,
                   {"3 gemm bf16 40x24x56 TN bias row @16", "1 gemm bf16 40x24x56 TN bias row activation gelu @16",
                    "1 gemm bf16 40x24x56 TN @16", "1 gemm f32 40x24x56 NN @16", "1 gemm bf16 40x24x56 NN batch 6 @16",
                    "1 gemm f64 40x24x56 NN @16", "1 gemm f32 256x128x64 NN tf32 @16", "1 gemm i8 48x32x64 TN @16",
                    "1 gemm e4m3 48x32x64 TN scales tensor @16", "1 gemm e4m3 48x32x64 TN scales vector @16"});
  CHECK(parse_workload(text, "f").counts_calls);
  CHECK(notes_on(text.substr(0, text.find("computeDesc", text.find('\n')))).at(1) ==
        "f:2: left out 1 line: a descriptor is missing or cut off");
  std::string block_scales = text;
  const std::string_view mode = "bScaleMode=OUTER_VEC_32F";
  block_scales.replace(text.rfind(mode), mode.size(), "bScaleMode=BLK128x128_32F");
  CHECK(notes_on(block_scales).at(1).ends_with("tilefit has no scales of the mode BLK128x128_32F"));
  // A row-major C of a row-major A and a column-major B.
  CHECK(rows_in("[0][cublasLt][1][Trace][cublasLtMatmul] Adesc=[type=R_32F rows=24 cols=56 ld=56 order=ORDER_ROW] "
                "Bdesc=[type=R_32F "
                "rows=56 cols=40 ld=56] Ddesc=[type=R_32F rows=24 cols=40 ld=40 order=ORDER_ROW] computeDesc=[]") ==
        Words{"1 gemm f32 40x24x56 TN @16"});
  CHECK_THROWS_WITH(
      rows_in("[0][cublasLt][1][Api][cublasLtCtxInit] ctx=0X2\n"),
      "f is a log of cuBLASLt, and has no call that tilefit can take; write it with CUBLASLT_LOG_LEVEL=2");
}

TEST_CASE("the output of MKL_VERBOSE is a workload") {
  const std::string text = sample("mkl-verbose.log") + "The program's own line\n";
  check_every_form(text, {"3 gemm f32 40x24x56 NN @16", "1 gemm f64 40x24x56 NN @16", "1 gemm f32 56x56x24 NT @16",
                          "1 potrf f64 48 L @16", "1 potrs f64 48x3 L @16", "1 trsm f64 48x5 N L @16",
                          "1 potri f64 48 L @16", "1 gemm c32 40x24x56 NN @16"});
  CHECK(notes_on(text) == Words{"f is the output of MKL_VERBOSE, with 10 calls of 8 problems and 7 other lines",
                                "f:7: left out 1 line: MKL gives no sizes for GEMM_BATCH, only their addresses"});
}

}  // namespace
}  // namespace tilefit::test
