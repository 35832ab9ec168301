package io.jmpi.launcher.base;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;

/**
 * Handles signals. Only {@code sun.misc.Signal} can, and code that is compiled for a release cannot name that. Children
 * that start later get the default action for a signal that is handled, and ignore one that is ignored.
 */
public final class Signals {
    private Signals() {}

    /** Each of these signals, such as {@code TERM}, passes its name to the action on a new thread. */
    public static void handle(Consumer<String> action, String... names) {
        InvocationHandler forwarder = (_, _, arguments) -> {
            action.accept(arguments[0].toString().substring("SIG".length()));
            return null;
        };
        try {
            install(Proxy.newProxyInstance(null, new Class<?>[] {handlerType()}, forwarder), names);
        } catch (ReflectiveOperationException e) {
            warn(e, names);
        }
    }

    public static void ignore(String name) {
        try {
            install(handlerType().getField("SIG_IGN").get(null), name);
        } catch (ReflectiveOperationException e) {
            warn(e, name);
        }
    }

    private static Class<?> handlerType() throws ClassNotFoundException {
        return Class.forName("sun.misc.SignalHandler");
    }

    private static void install(Object handler, String... names) throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        for (String name : names) {
            signal.getMethod("handle", signal, handlerType())
                    .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
        }
    }

    /** A JVM with {@code -Xrs} keeps the signals that end it. */
    private static void warn(ReflectiveOperationException e, String... names) {
        System.err.println("jmpirun: warning: cannot handle the signals " + String.join(", ", names) + " ("
                + (e.getCause() == null ? e : e.getCause()) + "); start the launcher's JVM without -Xrs");
    }
}
