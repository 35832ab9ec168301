package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import java.util.Map;

/** Reads the variables of another launcher. A blank one counts as unset. */
record Variables(Map<String, String> environment) {
    boolean has(String name) {
        return !environment.getOrDefault(name, "").isBlank();
    }

    boolean is(String name, String value) {
        return environment.getOrDefault(name, "").strip().equals(value);
    }

    String text(String name) {
        if (!has(name)) {
            throw new MpiException(name + " is not set, though a launcher's other variables are;"
                    + " set it too, or unset those to run this process alone");
        }
        return environment.getOrDefault(name, "").strip();
    }

    int number(String name, int min, int max) {
        return number(name, text(name), min, max);
    }

    static int number(String what, String text, int min, int max) {
        try {
            int value = Integer.parseInt(text);
            if (value >= min && value <= max) {
                return value;
            }
        } catch (NumberFormatException ignored) {
            // The message below serves here too.
        }
        throw new MpiException(what + " is \"" + text + "\", but must be a number from " + min + " to " + max);
    }

    /** The environment may hold secrets. */
    @Override
    public String toString() {
        return "(variables)";
    }
}
