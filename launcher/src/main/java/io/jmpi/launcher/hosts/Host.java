package io.jmpi.launcher.hosts;

import io.jmpi.sys.Linux;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A host as the user named it. Neither part can begin with a dash or hold a character that a shell would act on, so
 * they are safe as arguments of a remote shell.
 *
 * @param user whom to log in as, or null for the remote shell's default
 * @param port where its ssh server listens, or null for ssh's default
 */
public record Host(
        String name, @Nullable String user, @Nullable Integer port) {
    private static final Pattern PLAIN = Pattern.compile("\\w[\\w.-]{0,252}");
    private static final Pattern USER = Pattern.compile("\\w[\\w.@-]{0,252}");
    private static final Pattern IPV6 = Pattern.compile("[\\p{XDigit}:.]{2,45}");
    private static final int MAX_QUOTED_CHARS = 60;

    public static final Host LOCALHOST = new Host("localhost", null);

    /** Throws {@link IllegalArgumentException} with the cause and the cure. */
    public Host {
        if (!PLAIN.matcher(name).matches() && !isIpv6(name)) {
            throw new IllegalArgumentException(quote(name) + " is no host name or address; a name has letters,"
                    + " digits, dots, dashes and underscores, and starts with neither a dot nor a dash");
        }
        if (user != null && !USER.matcher(user).matches()) {
            throw new IllegalArgumentException(quote(user) + " is no user name; write USER@HOST");
        }
    }

    public Host(String name, @Nullable String user) {
        this(name, user, null);
    }

    /** Whether ranks can be started here without a remote shell. */
    public boolean isLocal() {
        return (user == null || user.equals(System.getProperty("user.name"))) && namesThisHost();
    }

    /** As ssh takes it. */
    public String login() {
        return user == null ? name : user + "@" + name;
    }

    @Override
    public String toString() {
        return name;
    }

    /** Equal for two spellings of one name. */
    String key() {
        return isIpv6(name) ? Inet6Address.ofLiteral(name).getHostAddress() : name.toLowerCase(Locale.ROOT);
    }

    static boolean isIpv6(String text) {
        try {
            return text.contains(":") && IPV6.matcher(text).matches() && Inet6Address.ofLiteral(text) != null;
        } catch (IllegalArgumentException notOne) {
            return false;
        }
    }

    /** Shortens the text, and spells out the characters that would be invisible or act on a terminal. */
    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("'");
        text.codePoints()
                .limit(MAX_QUOTED_CHARS)
                .forEach(c -> quoted.append(c >= ' ' && c <= '~' ? Character.toString(c) : "<U+%04X>".formatted(c)));
        return quoted + (text.length() > MAX_QUOTED_CHARS ? "...'" : "'");
    }

    /** A name server could stall the launch, so it is asked only about a longer form of this host's own name. */
    private boolean namesThisHost() {
        if (name.equalsIgnoreCase(LOCALHOST.name)) {
            return true;
        }
        try {
            String own = Linux.hostName();
            if (name.equalsIgnoreCase(own) || name.equalsIgnoreCase(own.replaceFirst("\\..*", ""))) {
                return true;
            }
            return isOwn(
                    name.regionMatches(true, 0, own + ".", 0, own.length() + 1)
                            ? resolve()
                            : InetAddress.ofLiteral(name));
        } catch (IOException | IllegalArgumentException noAddressOrNoWayToTell) {
            // The remote shell reaches this host too.
            return false;
        }
    }

    /** The full name of a pod resolves only some time after its start, and no other host answers to it until then. */
    private InetAddress resolve() throws UnknownHostException {
        try {
            return InetAddress.getByName(name);
        } catch (UnknownHostException notYet) {
            if (System.getenv("KUBERNETES_SERVICE_HOST") == null) {
                throw notYet;
            }
            return InetAddress.getLoopbackAddress();
        }
    }

    private static boolean isOwn(InetAddress address) throws SocketException {
        return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    }
}
