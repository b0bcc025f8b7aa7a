/* Multiplies two matrices in the application's own OpenCL buffers, on its own queue. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <tilefit/tilefit.h>

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
    fputs("no OpenCL device\n", stderr);
    return 1;
  }
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  float a[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float c[2][2] = {{0}};
  cl_mem a_buffer = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
  cl_mem c_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof c, NULL, NULL);

  /* C = A A^T. The call only enqueues; the read after it waits. */
  const float alpha = 1;
  const float beta = 0;
  const tilefit_matrix a_matrix = tilefit_opencl_matrix(a_buffer, 0, 3, 0);
  tilefit_handle handle = NULL;
  tilefit_status status = tilefit_create_opencl(&handle, queue, NULL);
  if (status == TILEFIT_SUCCESS) {
    status = tilefit_gemm(handle, TILEFIT_F32, TILEFIT_ROW_MAJOR, TILEFIT_NO_TRANS, TILEFIT_TRANS, 2, 2, 3, &alpha,
                          a_matrix, a_matrix, &beta, tilefit_opencl_matrix(c_buffer, 0, 2, 0), 1, NULL);
  }
  const int ok = status == TILEFIT_SUCCESS &&
                 clEnqueueReadBuffer(queue, c_buffer, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL) == CL_SUCCESS;
  if (ok) {
    printf("%g %g\n%g %g\n", c[0][0], c[0][1], c[1][0], c[1][1]);
  } else {
    fprintf(stderr, "failed: %s\n", tilefit_last_error());
  }

  tilefit_destroy(handle);
  clReleaseMemObject(a_buffer);
  clReleaseMemObject(c_buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return ok ? 0 : 1;
}
