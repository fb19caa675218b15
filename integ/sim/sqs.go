package sim

import (
	"crypto/md5"
	"fmt"
	"slices"
	"time"
)

type message struct {
	id, queue, body string
	hiddenUntil     time.Time
}

// visibilityTimeout is SQS's default.
const visibilityTimeout = 30 * time.Second

// Enqueue puts a message in the queue with this URL.
func (s *Sim) Enqueue(queue, body string) {
	defer s.lock()()
	s.messages = append(s.messages, &message{id: s.newID(), queue: queue, body: body})
}

// receiveMessage never waits: the clock is the caller's to move.
func (s *Sim) receiveMessage(r *request) (any, *apiError) {
	var in struct {
		QueueURL        string
		WaitTimeSeconds int
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	for _, m := range s.messages {
		if m.queue == in.QueueURL && !s.now.Before(m.hiddenUntil) {
			m.hiddenUntil = s.now.Add(visibilityTimeout)
			sum := fmt.Sprintf("%x", md5.Sum([]byte(m.body)))
			return object{"Messages": []object{{"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body, "MD5OfBody": sum}}}, nil
		}
	}
	return object{}, nil
}

func (s *Sim) deleteMessage(r *request) (any, *apiError) {
	var in struct{ QueueURL, ReceiptHandle string }
	err := r.decode(&in)
	s.messages = slices.DeleteFunc(s.messages, func(m *message) bool { return m.id == in.ReceiptHandle })
	return object{}, err
}
