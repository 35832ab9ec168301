package io.jmpi.runtime.trace;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Timespan;

/** The JFR event of a long wait. Only {@link SlowCalls} may name this class, since its module may be absent. */
@Name("io.jmpi.SlowCall")
@Label("Slow Call")
@Category("jmpi")
@Description("A call that took over 100 ms. The event starts only then.")
@SuppressWarnings("UnusedVariable") // JFR reads the fields.
final class SlowCall extends Event {
    @Label("Rank")
    int rank;

    @Label("Call")
    String call = "";

    @Label("Communicator")
    String communicator = "";

    @Label("Whole Wait")
    @Timespan
    long waited;

    static SlowCalls.Pending begin(int rank, String call, String communicator) {
        SlowCall event = new SlowCall();
        event.rank = rank;
        event.call = call;
        event.communicator = communicator;
        event.begin();
        return nanos -> {
            event.waited = nanos;
            event.commit();
        };
    }
}
