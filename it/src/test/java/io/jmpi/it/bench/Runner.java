package io.jmpi.it.bench;

import java.io.IOException;

/** A contender that is ready to be timed. It uses no processor between its turns. */
interface Runner extends AutoCloseable {
    /** The microseconds that one message of this size took, or one step of a run without warm-up. */
    double time(int size) throws IOException, InterruptedException;

    @Override
    default void close() throws IOException {}
}
