/**
 * The arithmetic of reductions on the host: scalar and SIMD kernels for the predefined operators, and the call of a
 * user's function. Each operator is defined once, in {@code accelerator.ReduceOp}. It may use datatypes and the
 * accelerator's types, and knows nothing of ranks or messages.
 */
package io.jmpi.runtime.op;
