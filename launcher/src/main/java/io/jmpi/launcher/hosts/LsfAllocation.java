package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the slots that LSF has granted. It describes them in three forms, and leaves out a variable that is long. */
final class LsfAllocation {
    /** Each host, followed by its number of slots. */
    private static final String COUNTS = "LSB_MCPU_HOSTS";

    /** Each host once for each of its slots, in a file or in the variable itself. */
    private static final String FILE = "LSB_DJOB_HOSTFILE";

    private static final String NAMES = "LSB_HOSTS";

    private LsfAllocation() {}

    /** The variable to read, or null outside LSF. The counts come first, since the file exists on one host only. */
    static @Nullable String variable(Map<String, String> environment) {
        return Stream.of(COUNTS, FILE, NAMES)
                .filter(name -> Allocation.isSet(environment, name))
                .findFirst()
                .orElse(null);
    }

    static HostPool read(Map<String, String> environment, String variable) {
        if (variable.equals(FILE)) {
            return Allocation.slotFile(environment, FILE);
        }
        String[] words = environment.getOrDefault(variable, "").strip().split("\\s+", -1);
        boolean counted = variable.equals(COUNTS);
        if (counted && words.length % 2 != 0) {
            throw new LaunchException(
                    "cannot use " + COUNTS + ": it must have a number after each host; name the hosts with --host");
        }
        HostPool pool = new HostPool("the LSF allocation");
        for (int i = 0; i < words.length; i += counted ? 2 : 1) {
            pool.add(HostLine.parse(words[i] + " slots=" + (counted ? words[i + 1] : "1"), variable));
        }
        return pool;
    }
}
