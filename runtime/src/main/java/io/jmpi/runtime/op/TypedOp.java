package io.jmpi.runtime.op;

/**
 * One reduction on one type. Partial results are kept in its <em>working</em> type: float for 16-bit floats, which are
 * thus rounded only once, and otherwise the type itself.
 */
public sealed interface TypedOp permits BuiltInOp, UserOp {
    Reduction reduction();

    /** The size of one of the user's elements, when packed. */
    long elementBytes();

    long workingBytes();
}
