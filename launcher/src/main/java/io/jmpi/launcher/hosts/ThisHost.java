package io.jmpi.launcher.hosts;

import io.jmpi.sys.Linux;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;

/** Recognises the host that the launcher runs on. It asks no name server, which could stall the launch. */
final class ThisHost {
    private ThisHost() {}

    static boolean isCalled(String name) {
        try {
            return name.equalsIgnoreCase(Host.LOCALHOST.name()) || isOwnName(name) || isOwnAddress(name);
        } catch (IOException | IllegalArgumentException noAddressOrNoWayToTell) {
            // The remote shell reaches this host too.
            return false;
        }
    }

    private static boolean isOwnName(String name) throws IOException {
        String own = Linux.hostName();
        return name.equalsIgnoreCase(own) || name.equalsIgnoreCase(own.replaceFirst("\\..*", ""));
    }

    private static boolean isOwnAddress(String name) throws IOException {
        InetAddress address = InetAddress.ofLiteral(name);
        return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    }
}
