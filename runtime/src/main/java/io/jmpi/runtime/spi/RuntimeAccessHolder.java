package io.jmpi.runtime.spi;

import io.jmpi.Message;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Carries the one {@link RuntimeAccess} out of {@code io.jmpi}, as the JDK's {@code SharedSecrets} does. {@link
 * Message} installs it when that class is initialised, so a program that uses neither does not pay to load it.
 */
public final class RuntimeAccessHolder {
    private static volatile @Nullable RuntimeAccess installed;

    private RuntimeAccessHolder() {}

    /** Only {@link Message} can call this, since nobody else has a lookup with full access to that class. */
    public static void install(MethodHandles.Lookup caller, RuntimeAccess access) {
        if (caller.lookupClass() != Message.class || (caller.lookupModes() & MethodHandles.Lookup.ORIGINAL) == 0) {
            throw new IllegalCallerException("only " + Message.class.getName() + " may install this, not " + caller);
        }
        installed = access;
    }

    static RuntimeAccess load() {
        try {
            MethodHandles.lookup().ensureInitialized(Message.class);
        } catch (IllegalAccessException e) {
            throw new LinkageError("a public class of this module is not accessible", e);
        }
        return Objects.requireNonNull(installed);
    }
}
