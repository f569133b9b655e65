package relay

import (
	"encoding/binary"
	"io"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	maxQueryBytes = 1500
	answerSeconds = 300
)

// ServeDatagrams answers DNS queries, one for each read, until the connection ends.
func (r *Relay) ServeDatagrams(connection io.ReadWriter) {
	query := make([]byte, maxQueryBytes)
	for {
		n, err := connection.Read(query)
		if err != nil {
			return
		}
		reply, err := r.answer(query[:n])
		if err != nil {
			return
		}
		if _, err := connection.Write(reply); err != nil {
			return
		}
	}
}

// ServeStream is ServeDatagrams for DNS over TCP, where each message follows its length.
func (r *Relay) ServeStream(connection io.ReadWriter) { r.ServeDatagrams(framed{connection}) }

type framed struct{ stream io.ReadWriter }

func (f framed) Read(into []byte) (int, error) {
	var length uint16
	if err := binary.Read(f.stream, binary.BigEndian, &length); err != nil {
		return 0, err
	}
	if int(length) > len(into) {
		return 0, io.ErrShortBuffer
	}
	return io.ReadFull(f.stream, into[:length])
}

func (f framed) Write(message []byte) (int, error) {
	_, err := f.stream.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...))
	return len(message), err
}

func (r *Relay) answer(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	name := normalName(question.Name.String())
	addresses := r.lookUp(name)
	if len(addresses) == 0 {
		reply.RCode = dnsmessage.RCodeNameError
		if question.Type == dnsmessage.TypeA || question.Type == dnsmessage.TypeAAAA {
			r.refuseLookup(name)
		}
	}
	for _, address := range addresses {
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: answerSeconds}}
		switch {
		case address.Is4() && question.Type == dnsmessage.TypeA:
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case address.Is6() && question.Type == dnsmessage.TypeAAAA:
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		reply.Answers = append(reply.Answers, record)
	}
	return reply.Pack()
}
