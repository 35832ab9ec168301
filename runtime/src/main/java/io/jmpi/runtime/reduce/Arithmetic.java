package io.jmpi.runtime.reduce;

/**
 * One reduction on one type. Partial results are kept in its <em>working</em> type: float for 16-bit floats, which are
 * thus rounded only once, and otherwise the type itself.
 */
public sealed interface Arithmetic permits BuiltInArithmetic, UserArithmetic {
    Reduction reduction();

    /** The size of one of the user's elements, when packed. */
    long elementBytes();

    long workingBytes();
}
