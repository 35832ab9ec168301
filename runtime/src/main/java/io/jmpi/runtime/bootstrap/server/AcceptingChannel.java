package io.jmpi.runtime.bootstrap.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelId;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Netty's listening channel, with ids of our own for it and its children. Netty's would search the network interfaces
 * for a hardware address, and warn in the user's log on a host without one.
 */
final class AcceptingChannel extends NioServerSocketChannel {
    AcceptingChannel(ServerSocketChannel bound) {
        super(bound);
    }

    @Override
    protected ChannelId newId() {
        return new Id();
    }

    @Override
    protected int doReadMessages(List<Object> accepted) throws IOException {
        SocketChannel socket = javaChannel().accept();
        if (socket == null) {
            return 0;
        }
        accepted.add(new Child(this, socket));
        return 1;
    }

    private static final class Child extends NioSocketChannel {
        Child(Channel parent, SocketChannel socket) {
            super(parent, socket);
        }

        @Override
        protected ChannelId newId() {
            return new Id();
        }
    }

    private record Id(long number) implements ChannelId {
        Id() {
            this(ThreadLocalRandom.current().nextLong());
        }

        @Override
        public String asShortText() {
            return Long.toHexString(number);
        }

        @Override
        public String asLongText() {
            return asShortText();
        }

        @Override
        public int compareTo(ChannelId other) {
            return asLongText().compareTo(other.asLongText());
        }
    }
}
